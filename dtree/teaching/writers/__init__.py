"""Each writer transcribes slides, and decides nothing about them."""
