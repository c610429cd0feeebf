//! A Vulkan device, own or borrowed.

use std::ffi::CString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use ash::ext::debug_utils;
use ash::vk;

use super::cache::CacheFile;
use super::instance::{Instance, switch};
use super::memory::Budget;
use super::requirements::{self, Capabilities, Requirements};
use crate::error::{Context, Error, Result};

/// Which device [`Device::headless`] creates.
#[derive(Clone, Debug, Default)]
pub struct DeviceRequest {
    /// Part of a GPU's name, in any letter case. Without it the most capable GPU is taken.
    pub name: Option<String>,
    /// Use only what Vulkan 1.1 guarantees, as when `TESSERA_FLOOR` is 1.
    pub floor: bool,
    /// A file that keeps compiled pipelines from run to run.
    pub pipeline_cache: Option<PathBuf>,
}

/// Guards a queue that the host uses too. Both calls come from the same thread.
pub trait QueueLock: Send + Sync {
    fn lock(&self);
    fn unlock(&self);
}

/// A host's device, for [`Device::borrow`].
pub struct Borrowed {
    /// Every Vulkan function is loaded through this one.
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub instance: vk::Instance,
    pub physical_device: vk::PhysicalDevice,
    pub device: vk::Device,
    pub queue: vk::Queue,
    /// The queue's family.
    pub family: u32,
    /// Held around every submission.
    pub lock: Option<Box<dyn QueueLock>>,
    /// As in [`DeviceRequest`].
    pub floor: bool,
    /// As in [`DeviceRequest`].
    pub pipeline_cache: Option<PathBuf>,
}

/// A Vulkan device and one of its queues. Any number of renderers can share it.
pub struct Device {
    raw: ash::Device,
    name: String,
    capabilities: Capabilities,
    queue: Mutex<vk::Queue>,
    host_lock: Option<Box<dyn QueueLock>>,
    objects_created: AtomicU64,
    cache_file: Option<CacheFile>,
    pub(super) cache: vk::PipelineCache,
    pub(super) family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) budget: Budget,
    /// The valid bits of a timestamp, none if the queue has no clock, and nanoseconds in a tick.
    pub(super) clock: (u32, f32),
    software: bool,
    pub(super) debug: Option<debug_utils::Device>,
    /// Present if the device is ours to destroy.
    own_instance: Option<Instance>,
}

impl Device {
    /// Creates an instance and a device that present nothing.
    pub fn headless(request: &DeviceRequest) -> Result<Arc<Self>> {
        let instance = Instance::new()?;
        let (gpu, needs) = instance.choose(request.name.as_deref().unwrap_or_default())?;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(needs.queue_family)
            .queue_priorities(&[1.0])];
        let extensions: Vec<_> = needs.extensions.iter().map(|name| name.as_ptr()).collect();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&needs.features);
        // SAFETY: the GPU is the instance's and offers all that is asked for.
        let raw = unsafe { instance.raw.create_device(gpu, &info, None) }.context("the device")?;
        // SAFETY: the device was created with this queue.
        let queue = unsafe { raw.get_device_queue(needs.queue_family, 0) };
        let mut device = Self::new(&instance.raw, gpu, raw, queue, needs.queue_family, request);
        device.debug =
            instance.has_debug_utils.then(|| debug_utils::Device::new(&instance.raw, &device.raw));
        device.own_instance = Some(instance);
        device.load_pipeline_cache()
    }

    /// Uses a host's device, which stays the host's to destroy.
    ///
    /// # Safety
    /// The handles are valid and belong together. The instance has [`Requirements::API_VERSION`],
    /// and the device was created with the extensions and features of [`Requirements::of`]. They
    /// outlive the result and everything made from it. While a renderer is in a call, the host uses
    /// the queue only under `lock`.
    pub unsafe fn borrow(host: Borrowed) -> Result<Arc<Self>> {
        let loader = ash::StaticFn { get_instance_proc_addr: host.get_instance_proc_addr };
        // SAFETY: the caller vouches for the handles.
        let (instance, raw) = unsafe {
            let instance = ash::Instance::load(&loader, host.instance);
            let raw = ash::Device::load(instance.fp_v1_0(), host.device);
            (instance, raw)
        };
        let gpu = host.physical_device;
        Requirements::of(&instance, gpu)?;
        // SAFETY: as above.
        let (properties, families) = unsafe {
            (
                instance.get_physical_device_properties(gpu),
                instance.get_physical_device_queue_family_properties(gpu),
            )
        };
        let family = families.get(host.family as usize);
        if !family.is_some_and(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE)) {
            let missing = format!("compute in queue family {}", host.family);
            return Err(Error::Unsuitable { device: requirements::name(&properties), missing });
        }
        let request =
            DeviceRequest { name: None, floor: host.floor, pipeline_cache: host.pipeline_cache };
        let mut device = Self::new(&instance, gpu, raw, host.queue, host.family, &request);
        device.host_lock = host.lock;
        device.load_pipeline_cache()
    }

    fn new(
        instance: &ash::Instance,
        gpu: vk::PhysicalDevice,
        raw: ash::Device,
        queue: vk::Queue,
        family: u32,
        request: &DeviceRequest,
    ) -> Self {
        // SAFETY: queries of one of the instance's physical devices.
        let (properties, memory, families) = unsafe {
            (
                instance.get_physical_device_properties(gpu),
                instance.get_physical_device_memory_properties(gpu),
                instance.get_physical_device_queue_family_properties(gpu),
            )
        };
        let floor = request.floor || switch("TESSERA_FLOOR");
        let clock_bits = families[family as usize].timestamp_valid_bits;
        Self {
            raw,
            name: requirements::name(&properties),
            capabilities: if floor { Capabilities::FLOOR } else { Capabilities::of(instance, gpu) },
            queue: Mutex::new(queue),
            host_lock: None,
            objects_created: AtomicU64::new(0),
            cache_file: request.pipeline_cache.clone().map(|p| CacheFile::new(p, &properties)),
            cache: vk::PipelineCache::null(),
            family,
            memory,
            budget: Budget::default(),
            clock: (clock_bits, properties.limits.timestamp_period),
            software: properties.device_type == vk::PhysicalDeviceType::CPU,
            debug: None,
            own_instance: None,
        }
    }

    fn load_pipeline_cache(mut self) -> Result<Arc<Self>> {
        let data = self.cache_file.as_ref().and_then(CacheFile::load).unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&data);
        // SAFETY: the data is empty, or by its checksum what this driver returned before.
        self.cache =
            unsafe { self.raw.create_pipeline_cache(&info, None) }.context("the pipeline cache")?;
        Ok(Arc::new(self))
    }

    /// Writes the pipeline cache to its file if it has changed, as dropping the device does.
    /// A failure costs only time at the next start, so it is logged and no more.
    pub fn save_pipeline_cache(&self) {
        let Some(file) = &self.cache_file else { return };
        // SAFETY: the cache is live, and Vulkan synchronises it internally.
        match unsafe { self.raw.get_pipeline_cache_data(self.cache) } {
            Ok(data) => file.store(&data),
            Err(result) => log::warn!("cannot read the pipeline cache: {result:?}"),
        }
    }

    /// The GPU's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn raw(&self) -> &ash::Device {
        &self.raw
    }

    /// Whether the driver runs shaders on the CPU.
    pub fn is_software(&self) -> bool {
        self.software
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// How many Vulkan objects have been created on the device, destroyed ones included.
    pub fn objects_created(&self) -> u64 {
        self.objects_created.load(Relaxed)
    }

    /// Bytes of Vulkan memory allocated now, in all heaps.
    pub fn allocated_bytes(&self) -> u64 {
        self.budget.used.load(Relaxed)
    }

    /// The most that [`allocated_bytes`](Self::allocated_bytes) has been.
    pub fn peak_bytes(&self) -> u64 {
        self.budget.peak.load(Relaxed)
    }

    /// Starts [`peak_bytes`](Self::peak_bytes) again from what is allocated now.
    pub fn reset_peak_bytes(&self) {
        self.budget.peak.store(self.allocated_bytes(), Relaxed);
    }

    /// Treats the device as full once `bytes` are allocated, to leave the rest to the host.
    pub fn limit_memory(&self, bytes: u64) {
        self.budget.limit.store(bytes, Relaxed);
    }

    /// Counts a new object, and names it for debuggers.
    pub(super) fn register(&self, handle: impl vk::Handle, name: &str) {
        self.objects_created.fetch_add(1, Relaxed);
        if let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle);
            // SAFETY: the handle is this device's, and no other thread knows it yet.
            // An object that could not be named works all the same.
            let _ = unsafe { debug.set_debug_utils_object_name(&info.object_name(&name)) };
        }
    }

    /// Runs `work` with the queue to itself.
    pub(super) fn with_queue<T>(&self, work: impl FnOnce(vk::Queue) -> T) -> T {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        self.host_lock.iter().for_each(|lock| lock.lock());
        let result = work(*queue);
        self.host_lock.iter().for_each(|lock| lock.unlock());
        result
    }

    /// Waits for all that is on the queue, the host's work included.
    pub fn wait_idle(&self) -> Result<()> {
        // SAFETY: the queue is locked.
        self.with_queue(|queue| unsafe { self.raw.queue_wait_idle(queue) }).context("the queue")
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.cache != vk::PipelineCache::null() {
            self.save_pipeline_cache();
        }
        // SAFETY: every other object holds a reference to the device, so none is left.
        unsafe {
            self.raw.destroy_pipeline_cache(self.cache, None);
            if self.own_instance.is_some() {
                self.raw.destroy_device(None);
            }
        }
    }
}
