//! One device for all the tests in a process.

use std::sync::{Arc, LazyLock};

use tessera_model::options::Options;
use tessera_vulkan::{Device, DeviceRequest, Gs, validation_messages};

pub fn device() -> Arc<Device> {
    static DEVICE: LazyLock<Arc<Device>> =
        LazyLock::new(|| Device::headless(&DeviceRequest::default()).unwrap());
    DEVICE.clone()
}

/// Fails if the validation layer has said anything in this process.
#[track_caller]
pub fn assert_valid() {
    let messages = validation_messages();
    assert!(messages.is_empty(), "{}", messages.join("\n"));
}

/// A renderer with the default options at `ssaa` samples a pixel.
pub fn gs(ssaa: u32) -> Gs {
    Gs::new(device(), &Options::default().with("ssaa", &format!("{ssaa}x")).unwrap()).unwrap()
}
