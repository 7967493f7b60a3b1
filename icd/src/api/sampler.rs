//! Samplers.

use std::sync::Arc;

use ferrocl_abi::image::sampler;
use ferrocl_runtime::{Context, Identity, Sampler};

use super::{Query, image};
use crate::args::{Out, Properties};
use crate::cl;
use crate::handle::Handle;
use crate::info::{Info, info, unknown_query};
use crate::status::{self, Result, refusal};

/// One of a sampler's settings: its name, and each value in the API with its bits in kernels.
/// The first value is the default.
type Setting = (u32, &'static [(u32, u32)]);

const SETTINGS: [Setting; 3] = [
    (cl::SAMPLER_NORMALIZED_COORDS, &[(1, sampler::NORMALIZED_COORDS), (0, 0)]),
    (
        cl::SAMPLER_ADDRESSING_MODE,
        &[
            (cl::ADDRESS_CLAMP, sampler::ADDRESS_CLAMP),
            (cl::ADDRESS_NONE, sampler::ADDRESS_NONE),
            (cl::ADDRESS_CLAMP_TO_EDGE, sampler::ADDRESS_CLAMP_TO_EDGE),
            (cl::ADDRESS_REPEAT, sampler::ADDRESS_REPEAT),
            (cl::ADDRESS_MIRRORED_REPEAT, sampler::ADDRESS_MIRRORED_REPEAT),
        ],
    ),
    (
        cl::SAMPLER_FILTER_MODE,
        &[
            (cl::FILTER_NEAREST, sampler::FILTER_NEAREST),
            (cl::FILTER_LINEAR, sampler::FILTER_LINEAR),
        ],
    ),
];

pub extern "system" fn create(
    context: Handle<Context>,
    normalized: u32,
    addressing: u32,
    filter: u32,
    status: Out<i32>,
) -> Handle<Sampler> {
    let values = [u32::from(normalized != 0), addressing, filter];
    status::create(status, || new(context.get()?, values, Vec::new()))
}

pub extern "system" fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<u64>,
    status: Out<i32>,
) -> Handle<Sampler> {
    status::create(status, || {
        let (context, mut values) = (context.get()?, SETTINGS.map(|(_, choices)| choices[0].0));
        let properties = properties.read(cl::INVALID_VALUE, |name, value| {
            let index = SETTINGS.iter().position(|setting| u64::from(setting.0) == name);
            let (index, value) = index.zip(value.try_into().ok()).ok_or_else(|| {
                refusal!(cl::INVALID_VALUE, "`sampler_properties` has {name:#x} = {value:#x}")
            })?;
            values[index] = value;
            Ok(())
        })?;
        new(context, values, properties)
    })
}

fn new(context: Arc<Context>, values: [u32; 3], properties: Vec<u64>) -> Result<Arc<Sampler>> {
    image::check_support(&context)?;
    let mut bits = 0;
    for ((_, choices), value) in SETTINGS.into_iter().zip(values) {
        let choice = choices.iter().find(|choice| choice.0 == value);
        bits |=
            choice.ok_or_else(|| refusal!(cl::INVALID_VALUE, "{value:#x} is not such a mode"))?.1;
    }
    Ok(Arc::new(Sampler { identity: Identity::default(), context, bits, properties }))
}

impl Query for Sampler {
    fn query(&self, handle: Handle<Sampler>, name: u32) -> Result<Info> {
        let setting = || {
            let (_, choices) = SETTINGS.into_iter().find(|setting| setting.0 == name)?;
            let mask = choices.iter().fold(0, |mask, choice| mask | choice.1);
            choices.iter().find(|choice| choice.1 == self.bits & mask)
        };
        match name {
            cl::SAMPLER_REFERENCE_COUNT => info::<u32>(handle.references()?),
            cl::SAMPLER_CONTEXT => info::<Handle<Context>>(&self.context),
            cl::SAMPLER_PROPERTIES => info::<[u64]>(&self.properties),
            _ => setting().map_or_else(|| unknown_query(name), |choice| info::<u32>(choice.0)),
        }
    }
}
