//! A fixed-function front end that turns GL-style commands into GIF packets.
