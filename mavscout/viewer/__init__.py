"""The operator's view: a flight or a finished result in the browser, and a flight as a video. See docs/viewer.md."""
