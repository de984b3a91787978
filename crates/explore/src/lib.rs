//! Searches the states of one instance.
