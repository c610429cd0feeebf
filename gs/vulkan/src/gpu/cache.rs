//! The pipeline cache's file: a checksum, then the driver's data.
//!
//! Drivers trust cache data, and some crash on another version's. The checksum is seeded with the
//! GPU and driver, so a foreign file and a damaged one are alike ignored.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const FORMAT_VERSION: u64 = 1;
/// Far more than the pipelines take.
const MAX_BYTES: u64 = 256 << 20;

pub(super) struct CacheFile {
    path: PathBuf,
    seed: u64,
    /// The checksum of what the file is known to hold.
    stored: AtomicU64,
}

impl CacheFile {
    pub fn new(path: PathBuf, gpu: &vk::PhysicalDeviceProperties) -> Self {
        let driver = [gpu.vendor_id, gpu.device_id, gpu.driver_version];
        let identity = [bytemuck::bytes_of(&driver), &gpu.pipeline_cache_uuid].concat();
        Self { path, seed: xxh3_64_with_seed(&identity, FORMAT_VERSION), stored: AtomicU64::new(0) }
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(&self.path).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        let (checksum, data) = bytes.split_first_chunk()?;
        let checksum = u64::from_le_bytes(*checksum);
        if checksum != xxh3_64_with_seed(data, self.seed) {
            log::info!("ignoring {:?}, which is damaged or another driver's", self.path);
            return None;
        }
        self.stored.store(checksum, Relaxed);
        Some(data.to_vec())
    }

    pub fn store(&self, data: &[u8]) {
        let checksum = xxh3_64_with_seed(data, self.seed);
        if self.stored.swap(checksum, Relaxed) != checksum
            && let Err(error) = self.replace(checksum, data)
        {
            log::warn!("cannot save the pipeline cache to {:?}: {error}", self.path);
        }
    }

    fn replace(&self, checksum: u64, data: &[u8]) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&checksum.to_le_bytes())?;
        file.write_all(data)?;
        file.persist(&self.path)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_intact_file_of_the_same_driver_is_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new folder/pipelines");
        let open = |driver_version| {
            let gpu = vk::PhysicalDeviceProperties { driver_version, ..Default::default() };
            CacheFile::new(path.clone(), &gpu)
        };
        assert_eq!(open(1).load(), None);
        open(1).store(b"pipelines");
        assert_eq!(open(1).load().unwrap(), b"pipelines");
        assert_eq!(open(2).load(), None);
        let intact = fs::read(&path).unwrap();
        for at in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &intact[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(open(1).load(), None);
            }
        }
    }
}
