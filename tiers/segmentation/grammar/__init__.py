"""The adaptor grammar behind the default segmenter, and its sampler."""
