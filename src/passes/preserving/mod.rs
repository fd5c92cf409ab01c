//! Passes that keep the behaviour of a module as it is.
