"""RADIO-ViPE: poses, depth and intrinsics from a plain video. See docs/video.md."""
