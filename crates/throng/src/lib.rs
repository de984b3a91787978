//! A verifier for fault-tolerant distributed algorithms.
