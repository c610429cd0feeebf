//! The C interface of Tessera.
