"""OA-MRF+: the adaptive MRF with a message-passing E-step, and a stable path for structured sensing."""
