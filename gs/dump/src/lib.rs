//! PCSX2 GS dumps and raw streams, read and written.
