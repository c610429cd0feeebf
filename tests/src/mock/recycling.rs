//! Keeps one device and its pipelines for the whole process, where the driver runs on the CPU.
//!
//! Lavapipe spends most of a short lifecycle building pipelines. The core cannot tell: it still
//! creates and destroys each one, and is still charged with any that it leaks.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::slice;
use std::sync::{Mutex, OnceLock};

use ash::vk::{self, Handle};

use super::{gpu, lock};

/// A hash of what each shader module and pipeline was made from, by handle.
static MODULES: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
static PIPELINES: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());
/// Pipelines that the core has destroyed.
static SPARE: Mutex<Vec<u64>> = Mutex::new(Vec::new());

pub fn is_on() -> bool {
    gpu::shared().is_cpu
}

pub fn device(create: impl FnOnce() -> vk::Device) -> vk::Device {
    static DEVICE: OnceLock<vk::Device> = OnceLock::new();
    if is_on() { *DEVICE.get_or_init(create) } else { create() }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// # Safety
/// `info` must be valid.
pub unsafe fn note_module(handle: u64, info: &vk::ShaderModuleCreateInfo) {
    // SAFETY: the caller's promise.
    let code = unsafe { slice::from_raw_parts(info.p_code, info.code_size / 4) };
    lock(&MODULES).insert(handle, hash(code));
}

/// A spare pipeline like the one that `info` describes, or else the one that `create` makes.
///
/// # Safety
/// `info` must be valid.
pub unsafe fn pipeline(info: &vk::ComputePipelineCreateInfo, create: impl FnOnce() -> u64) -> u64 {
    // SAFETY: the caller's promise.
    let constants = unsafe {
        let constants = info.stage.p_specialization_info.as_ref().filter(|c| c.data_size > 0);
        constants.map(|c| slice::from_raw_parts(c.p_data.cast::<u8>(), c.data_size))
    };
    let recipe = hash((lock(&MODULES)[&info.stage.module.as_raw()], constants));
    let spare = lock(&SPARE).extract_if(.., |spare| lock(&PIPELINES)[spare] == recipe).next();
    let handle = spare.unwrap_or_else(create);
    lock(&PIPELINES).insert(handle, recipe);
    handle
}

/// Takes a pipeline that the core is destroying, unless the driver should.
pub fn keep_pipeline(handle: u64) -> bool {
    let kept = is_on() && handle != 0;
    lock(&SPARE).extend(kept.then_some(handle));
    kept
}
