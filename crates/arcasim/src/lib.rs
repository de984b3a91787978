//! The ArcaSim front end.
