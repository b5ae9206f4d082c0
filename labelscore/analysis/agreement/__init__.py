"""What can be said with no reviewer: agreement between labelers, and the alt-test."""
