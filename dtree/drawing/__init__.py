"""Pictures: one layout makes a scene, and a small writer for each format transcribes it."""
