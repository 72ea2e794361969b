import subprocess
import sys

import tensorflow as tf

from tfpivot.deploy.client_messages import MESSAGES, values


def test_packed_scores_are_read():
    packed = tf.make_tensor_proto(tf.constant([-1.5, -2.0]).numpy())
    assert packed.tensor_content
    assert values(MESSAGES["Tensor"].FromString(packed.SerializeToString())) == [-1.5, -2.0]


def test_a_client_needs_no_tensorflow(built_in_server):
    script = "import sys; sys.modules['tensorflow'] = None; from tfpivot import cli; cli.main()"
    command = [sys.executable, "-c", script, "translate", built_in_server.url, "--from", "de"]
    assert subprocess.run(command, input=b"boot\n", capture_output=True).stdout == b"BOOT\n"
