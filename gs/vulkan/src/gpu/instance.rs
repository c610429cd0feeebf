//! The instance of a headless device, with validation on request.

use std::ffi::{CStr, c_void};
use std::sync::{Mutex, OnceLock, PoisonError};

use ash::ext::debug_utils;
use ash::khr::portability_enumeration;
use ash::vk;

use super::requirements::{self, Requirements};
use crate::error::{Context, Error, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const MESSAGES_KEPT: usize = 32;

static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The first warnings and errors of the validation layer, from all of this process's headless
/// devices. The layer runs, with its synchronisation checks, when `TESSERA_VALIDATE` is 1.
pub fn validation_messages() -> Vec<String> {
    MESSAGES.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Whether an environment variable is 1.
pub(super) fn switch(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| value == "1")
}

unsafe extern "system" fn report(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, whose message is null or a C string.
    let text = unsafe { (*data).message_as_c_str() }.unwrap_or_default().to_string_lossy();
    log::error!("{text}");
    let mut messages = MESSAGES.lock().unwrap_or_else(PoisonError::into_inner);
    if messages.len() < MESSAGES_KEPT {
        messages.push(text.into_owned());
    }
    vk::FALSE
}

/// The system's loader. It stays loaded, because drivers leave threads and exit handlers behind.
fn entry() -> Result<&'static ash::Entry> {
    static ENTRY: OnceLock<Result<ash::Entry>> = OnceLock::new();
    // SAFETY: the Vulkan loader is safe to load, and is never unloaded.
    let load = || unsafe { ash::Entry::load() }.map_err(|e| Error::NoVulkan(e.to_string()));
    ENTRY.get_or_init(load).as_ref().map_err(Error::clone)
}

pub(super) struct Instance {
    pub raw: ash::Instance,
    pub has_debug_utils: bool,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
}

impl Instance {
    pub fn new() -> Result<Self> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let entry = entry()?;
        let validate = switch("TESSERA_VALIDATE");
        // SAFETY: a query without arguments.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }
            .context("the list of instance extensions")?;
        let mut extensions =
            requirements::among(&offered, &[debug_utils::NAME, portability_enumeration::NAME]);
        let application = vk::ApplicationInfo::default()
            .application_name(c"Tessera")
            .api_version(Requirements::API_VERSION);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if extensions.contains(&portability_enumeration::NAME) {
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let layers = [VALIDATION_LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features =
            vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        if validate {
            extensions.push(ash::ext::validation_features::NAME);
            info = info.enabled_layer_names(&layers).push_next(&mut features);
        }
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: everything that the description points to outlives the call.
        let raw = unsafe { entry.create_instance(&info.enabled_extension_names(&names), None) }
            .map_err(|result| match result {
                vk::Result::ERROR_LAYER_NOT_PRESENT => Error::NoValidationLayer,
                result => Error::NoVulkan(format!("{result:?}")),
            })?;
        let has_debug_utils = extensions.contains(&debug_utils::NAME);
        let mut instance = Self { raw, has_debug_utils, messenger: None };
        if validate {
            let utils = debug_utils::Instance::new(entry, &instance.raw);
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(report));
            // SAFETY: every loader offers debug utils, so the instance has them.
            let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) };
            instance.messenger = Some((utils, messenger.context("the validation messenger")?));
        }
        Ok(instance)
    }

    /// The most capable suitable GPU whose name contains `wanted`, in any letter case.
    pub fn choose(&self, wanted: &str) -> Result<(vk::PhysicalDevice, Requirements)> {
        use vk::PhysicalDeviceType as Kind;
        const WORST_FIRST: [Kind; 4] =
            [Kind::CPU, Kind::VIRTUAL_GPU, Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU];
        // SAFETY: a query of a live instance.
        let gpus = unsafe { self.raw.enumerate_physical_devices() }
            .map_err(|result| Error::NoVulkan(format!("{result:?}")))?;
        if gpus.is_empty() {
            return Err(Error::NoVulkan("the loader lists no device".into()));
        }
        // SAFETY: the instance listed these.
        let properties = |gpu| unsafe { self.raw.get_physical_device_properties(gpu) };
        let name = |gpu| requirements::name(&properties(gpu));
        // Of equals the last is taken, and the loader lists its favourite first.
        let matches = gpus.iter().rev().copied();
        let (gpu, requirements) = matches
            .filter(|&gpu| name(gpu).to_lowercase().contains(&wanted.to_lowercase()))
            .map(|gpu| (gpu, Requirements::of(&self.raw, gpu)))
            .max_by_key(|(gpu, requirements)| {
                let kind = properties(*gpu).device_type;
                (requirements.is_ok(), WORST_FIRST.iter().position(|&k| k == kind))
            })
            .ok_or_else(|| Error::NoSuchDevice {
                wanted: wanted.into(),
                found: gpus.iter().map(|&gpu| name(gpu)).collect(),
            })?;
        Ok((gpu, requirements?))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device that owns this instance has been destroyed, or was never created.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
