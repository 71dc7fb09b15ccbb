"""An additive model of named cues, learnt under label noise."""
