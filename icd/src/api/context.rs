//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;
use std::{ptr, slice};

use ferrocl_runtime::{Context, Device, Notify, Platform};

use super::{Query, device};
use crate::args::{Out, Properties, UserData, list};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info};
use crate::status::{self, Result, require, status};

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
        let (properties, notify) = (read_properties(&properties)?, notifier(callback, data)?);
        // SAFETY: the list is as specified.
        let devices: Vec<Arc<Device>> = Handle::get_all(unsafe { list(device_count, devices) }?)?;
        Ok(Context::new(&devices, properties, notify))
    })
}

pub extern "system" fn create_from_type(
    properties: Properties<isize>,
    types: u64,
    callback: Option<ErrorCallback>,
    data: UserData,
    status: Out<i32>,
) -> Handle<Context> {
    status::create(status, || {
        let (properties, notify) = (read_properties(&properties)?, notifier(callback, data)?);
        require(device::is_among(types)?, cl::DEVICE_NOT_FOUND)?;
        Ok(Context::new(slice::from_ref(Platform::get().device()), properties, notify))
    })
}

fn read_properties(properties: &Properties<isize>) -> Result<Vec<isize>> {
    properties.read(cl::INVALID_PROPERTY, |name, value| match (name, value) {
        (cl::CONTEXT_PLATFORM, _) => {
            Handle::<Platform>::from_address(value as usize).get().map(drop)
        }
        (cl::CONTEXT_INTEROP_USER_SYNC, 0 | 1) => Ok(()),
        _ => Err(cl::INVALID_PROPERTY),
    })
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
        let (object, callback) = (context.get()?, callback.ok_or(cl::INVALID_VALUE)?);
        object.on_drop(move || callback(context, data));
        Ok(())
    })
}

impl Query for Context {
    fn query(&self, handle: Handle<Context>, name: u32) -> Result<Info> {
        match name {
            cl::CONTEXT_REFERENCE_COUNT => info(handle.references()?),
            cl::CONTEXT_NUM_DEVICES => info(self.devices().len() as u32),
            cl::CONTEXT_DEVICES => info(self.devices()),
            cl::CONTEXT_PROPERTIES => info(self.properties()),
            _ => Err(cl::INVALID_VALUE),
        }
    }
}
