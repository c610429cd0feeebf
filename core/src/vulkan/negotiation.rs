//! Creates the frontend's device, so that it has what the renderer needs.
//!
//! RetroArch crashes if the core refuses, so an unsuitable GPU gets a bare device; the renderer
//! names what is missing once there is a screen to say it on.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::ptr;

use ash::vk::{self, Handle};
use tessera_vulkan::Requirements;

use super::abi::{self, CreateDeviceWrapper, InterfaceHeader, Negotiation};
use crate::lifecycle::{self, guard};

/// The interface for a frontend that negotiates up to `version`.
pub fn interface(version: c_uint) -> &'static Negotiation {
    const fn of(version: c_uint) -> Negotiation {
        Negotiation {
            header: InterfaceHeader { interface_type: abi::INTERFACE_VULKAN, version },
            get_application_info: Some(application_info),
            // Without it RetroArch skips `create_device2` too.
            create_device: Some(create_device),
            // RetroArch would call it after unloading the library.
            destroy_device: None,
            create_instance: None,
            create_device2: Some(create_device2),
        }
    }
    static VERSIONS: [Negotiation; 2] = [of(1), of(2)];
    &VERSIONS[usize::from(version >= 2)]
}

extern "C" fn application_info() -> *const vk::ApplicationInfo<'static> {
    static INFO: vk::ApplicationInfo = vk::ApplicationInfo {
        s_type: vk::StructureType::APPLICATION_INFO,
        p_next: ptr::null(),
        p_application_name: c"Tessera".as_ptr(),
        application_version: 0,
        p_engine_name: c"Tessera".as_ptr(),
        engine_version: 0,
        api_version: Requirements::API_VERSION,
        _marker: std::marker::PhantomData,
    };
    &INFO
}

unsafe extern "C" fn create_device(
    context: *mut abi::Context,
    instance: vk::Instance,
    gpu: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    loader: vk::PFN_vkGetInstanceProcAddr,
    extensions: *const *const c_char,
    extension_count: c_uint,
    // Device layers have been ignored since before Vulkan 1.1.
    _layers: *const *const c_char,
    _layer_count: c_uint,
    features: *const vk::PhysicalDeviceFeatures,
) -> bool {
    // SAFETY: the frontend passes its instance, that many names, and features or null.
    guard(|| unsafe {
        let offer = Offer::new(instance, gpu, surface, loader);
        let names = (0..extension_count as usize).map(|i| CStr::from_ptr(*extensions.add(i)));
        let features = features.as_ref().copied().unwrap_or_default();
        offer.accept(context, names, features, |gpu, info| {
            offer.instance.create_device(gpu, info, None).ok().map(|device| device.handle())
        })
    })
}

unsafe extern "C" fn create_device2(
    context: *mut abi::Context,
    instance: vk::Instance,
    gpu: vk::PhysicalDevice,
    surface: vk::SurfaceKHR,
    loader: vk::PFN_vkGetInstanceProcAddr,
    wrapper: CreateDeviceWrapper,
    opaque: *mut c_void,
) -> bool {
    // SAFETY: the frontend passes its instance, and a wrapper that adds what it needs itself.
    guard(|| unsafe {
        let offer = Offer::new(instance, gpu, surface, loader);
        offer.accept(context, [].into_iter(), Default::default(), |gpu, info| {
            Some(wrapper(gpu, opaque, info)).filter(|device| !device.is_null())
        })
    })
}

/// What the frontend has made so far.
struct Offer {
    instance: ash::Instance,
    /// Null if the choice is the core's.
    gpu: vk::PhysicalDevice,
    surface: Option<(ash::khr::surface::Instance, vk::SurfaceKHR)>,
}

impl Offer {
    /// # Safety
    /// The handles are null or belong to `instance`, and all outlive the result.
    unsafe fn new(
        instance: vk::Instance,
        gpu: vk::PhysicalDevice,
        surface: vk::SurfaceKHR,
        get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    ) -> Self {
        // SAFETY: the caller's promise.
        let (entry, instance) = unsafe {
            let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
            let instance = ash::Instance::load(entry.static_fn(), instance);
            (entry, instance)
        };
        let surface = (!surface.is_null())
            .then(|| (ash::khr::surface::Instance::new(&entry, &instance), surface));
        Self { instance, gpu, surface }
    }

    /// The frontend takes only one queue, which must draw, compute and present.
    fn queue_family(&self, gpu: vk::PhysicalDevice) -> Option<u32> {
        // SAFETY: the GPU is the instance's.
        let families = unsafe { self.instance.get_physical_device_queue_family_properties(gpu) };
        let presents = |family| {
            self.surface.as_ref().is_none_or(|(functions, surface)| {
                // SAFETY: the surface is the instance's, and the family is one of the GPU's.
                unsafe { functions.get_physical_device_surface_support(gpu, family, *surface) }
                    .unwrap_or(false)
            })
        };
        (0..)
            .zip(families.iter().map(|family| family.queue_flags))
            .filter(|&(index, can)| can.contains(vk::QueueFlags::GRAPHICS) && presents(index))
            .min_by_key(|(_, can)| !can.contains(vk::QueueFlags::COMPUTE))
            .map(|(index, _)| index)
    }

    fn choose_gpu(&self) -> Option<vk::PhysicalDevice> {
        use vk::PhysicalDeviceType as Kind;
        if !self.gpu.is_null() {
            return Some(self.gpu);
        }
        // SAFETY: the instance is live.
        let gpus = unsafe { self.instance.enumerate_physical_devices() }.ok()?;
        gpus.into_iter().filter(|&gpu| self.queue_family(gpu).is_some()).min_by_key(|&gpu| {
            // SAFETY: the GPU is the instance's.
            let kind = unsafe { self.instance.get_physical_device_properties(gpu) }.device_type;
            let unsuitable = Requirements::of(&self.instance, gpu).is_err();
            (unsuitable, kind == Kind::CPU, kind != Kind::DISCRETE_GPU)
        })
    }

    /// Makes a device with the frontend's `extensions` and `features` as well as the renderer's.
    ///
    /// # Safety
    /// `context` is writable, and `create` returns a device of the GPU and create-info it is given.
    unsafe fn accept<'a>(
        &self,
        context: *mut abi::Context,
        extensions: impl Iterator<Item = &'a CStr>,
        mut features: vk::PhysicalDeviceFeatures,
        create: impl FnOnce(vk::PhysicalDevice, &vk::DeviceCreateInfo) -> Option<vk::Device>,
    ) -> bool {
        lifecycle::device_replaced();
        let Some(gpu) = self.choose_gpu() else { return false };
        let Some(family) = self.queue_family(gpu) else { return false };
        let mut extensions: Vec<_> = extensions.collect();
        if let Ok(needs) = Requirements::of(&self.instance, gpu) {
            extensions.extend(needs.extensions);
            features = union(features, needs.features);
        }
        extensions.sort();
        extensions.dedup();
        let extensions: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features);
        let Some(device) = create(gpu, &info) else { return false };
        // SAFETY: the device was just made with this queue; the caller vouches for `context`.
        unsafe {
            let queue =
                ash::Device::load(self.instance.fp_v1_0(), device).get_device_queue(family, 0);
            context.write(abi::Context {
                gpu,
                device,
                queue,
                queue_family: family,
                presentation_queue: queue,
                presentation_queue_family: family,
            });
        }
        true
    }
}

fn union(
    a: vk::PhysicalDeviceFeatures,
    b: vk::PhysicalDeviceFeatures,
) -> vk::PhysicalDeviceFeatures {
    type Flags = [vk::Bool32; size_of::<vk::PhysicalDeviceFeatures>() / size_of::<vk::Bool32>()];
    // SAFETY: the struct is nothing but `VkBool32`s.
    unsafe {
        let [a, b] = std::mem::transmute::<[vk::PhysicalDeviceFeatures; 2], [Flags; 2]>([a, b]);
        std::mem::transmute::<Flags, _>(std::array::from_fn(|i| a[i] | b[i]))
    }
}
