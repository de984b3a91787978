//! Proofs and counterexamples for all sizes.
