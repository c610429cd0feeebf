//! The libretro core of Tessera.
