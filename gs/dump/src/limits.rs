//! Sizes beyond which a file is refused. Each is above anything that PCSX2 writes.

/// Bytes of serial and screenshot in a header.
pub const HEADER_BYTES: u64 = 256 << 20;
/// Bytes in one Transfer packet.
pub const TRANSFER_BYTES: u64 = 256 << 20;
/// Bytes that one ReadFIFO2 packet asks for; the largest rectangle of the GS is just under this.
pub const READBACK_BYTES: u64 = 64 << 20;
/// log2 of a Zstandard window.
pub const ZSTD_WINDOW_LOG: u32 = 27;
/// Bytes of memory for the XZ decoder, which is little more than its dictionary.
pub const XZ_MEMORY_BYTES: u64 = 272 << 20;
