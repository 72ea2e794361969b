"""Raw text: cleaning, sentences, protected spans, case and limits."""
