//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use ferrocl_runtime::{Context, Device, Driver, Notify, Platform};

use super::{Query, device, platform};
use crate::args::{Out, Properties, UserData, list, present};
use crate::cl;
use crate::flags::DeviceTypes;
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{self, About, Result, ensure, refusal, status};

type ErrorCallback = extern "system" fn(*const c_char, *const c_void, usize, UserData);

pub unsafe extern "system" fn create(
    properties: Properties<isize>,
    device_count: u32,
    devices: *const Handle<Device>,
    callback: Option<ErrorCallback>,
    data: UserData,
    status: Out<i32>,
) -> Handle<Context> {
    status::create(status, || {
        let ((properties, named), notify) =
            (read_properties(&properties)?, notifier(callback, data)?);
        // SAFETY: the list is as specified.
        let devices = unsafe { list(device_count, devices) }.and_then(Handle::get_all);
        let devices: Vec<Arc<Device>> = devices.about("num_devices, devices")?;
        let platform = named.as_ref().unwrap_or(Driver::get().platform_of(&devices[0]));
        ensure!(
            devices.iter().all(|device| Arc::ptr_eq(Driver::get().platform_of(device), platform)),
            cl::INVALID_DEVICE,
            "`devices` has a device of another platform"
        );
        Ok(Context::new(&devices, properties, notify))
    })
}

pub extern "system" fn create_from_type(
    properties: Properties<isize>,
    types: DeviceTypes,
    callback: Option<ErrorCallback>,
    data: UserData,
    status: Out<i32>,
) -> Handle<Context> {
    status::create(status, || {
        let ((properties, named), notify) =
            (read_properties(&properties)?, notifier(callback, data)?);
        let platform = named.map_or_else(|| platform::or_first(Handle::default()), Ok)?;
        let devices = device::of_types(&platform, types)?;
        ensure!(!devices.is_empty(), cl::DEVICE_NOT_FOUND, "no device has this `device_type`");
        Ok(Context::new(&devices, properties, notify))
    })
}

/// Gives the list, and the platform that it names.
fn read_properties(properties: &Properties<isize>) -> Result<(Vec<isize>, Option<Arc<Platform>>)> {
    let mut platform = None;
    let list = properties.read(cl::INVALID_PROPERTY, |name, value| {
        match (name, value) {
            (cl::CONTEXT_PLATFORM, _) => {
                platform = Some(Handle::from_address(value as usize).get()?)
            }
            (cl::CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            _ => {
                return Err(refusal!(
                    cl::INVALID_PROPERTY,
                    "{name:#x} = {value:#x} is not supported"
                ));
            }
        }
        Ok(())
    });
    Ok((list.about("properties")?, platform))
}

fn notifier(callback: Option<ErrorCallback>, data: UserData) -> Result<Option<Notify>> {
    data.check(&callback)?;
    Ok(callback.map(|callback| -> Notify {
        Box::new(move |message| {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            callback(message.as_ptr(), ptr::null(), 0, data);
        })
    }))
}

pub extern "system" fn set_destructor_callback(
    context: Handle<Context>,
    callback: Option<extern "system" fn(Handle<Context>, UserData)>,
    data: UserData,
) -> i32 {
    status(|| {
        let (object, callback) = (context.get()?, present(callback, "pfn_notify")?);
        object.on_drop(move || callback(context, data));
        Ok(())
    })
}

impl Query for Context {
    fn query(&self, handle: Handle<Context>, name: u32) -> Result<Info> {
        match name {
            cl::CONTEXT_REFERENCE_COUNT => info::<u32>(handle.references()?),
            cl::CONTEXT_NUM_DEVICES => info::<u32>(self.devices().len()),
            cl::CONTEXT_DEVICES => info::<[Handle<Device>]>(self.devices()),
            cl::CONTEXT_PROPERTIES => info::<[isize]>(self.properties()),
            _ => unknown_query(name),
        }
    }
}
