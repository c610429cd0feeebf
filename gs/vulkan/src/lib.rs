//! The PlayStation 2 Graphics Synthesizer on Vulkan compute.
