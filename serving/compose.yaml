# TFPIVOT_EXPORT="$PWD/RUN/export" docker compose -f serving/compose.yaml up
name: tfpivot
services:
  tf-serving:
    # The version must match tensorflow and tensorflow-text, whose ops an export uses.
    image: tensorflow/serving:2.20.0
    entrypoint: [tensorflow_model_server]
    command:
      - --port=8500
      - --rest_api_port=8501
      - --model_config_file=/config/models.config
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
      - --monitoring_config_file=/config/monitoring.config
      - --enable_grpc_healthcheck_service=true
      - --file_system_poll_wait_seconds=1
      - --rest_api_timeout_in_ms=120000
      # A request holds a thread while it waits for its batch, and the default is 4 a core.
      - --grpc_max_threads=128
      - --rest_api_num_threads=64
      # As in tfpivot: one core for each op, and as many ops at once as there are cores.
      - --tensorflow_intra_op_parallelism=1
    environment:
      # No faster for these networks, and its cache grows with every new batch shape.
      TF_ENABLE_ONEDNN_OPTS: "0"
    # There is no TLS and no authentication, so only this machine may connect.
    ports:
      - "127.0.0.1:8500:8500"
      - "127.0.0.1:8501:8501"
    volumes:
      - type: bind
        source: "${TFPIVOT_EXPORT:?set it to the absolute path of RUN/export}"
        target: /models/tfpivot
        read_only: true
      - type: bind
        source: .
        target: /config
        read_only: true
