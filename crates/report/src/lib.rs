//! Presents an outcome.
