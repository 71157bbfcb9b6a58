"""The trellis behind the tags of one sentence."""
