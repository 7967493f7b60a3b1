//! The initial bytes of constant and global variables.

use ferrocl_ir::{Cast, Op, Space};

use super::tree::{Content, Data, Expr, Init, Kind, Node, Part};
use super::types::{self, Ty};
use super::{Checked, Sema};
use crate::limits;
use crate::syntax::ast::At;

impl<'a> Sema<'a, '_> {
    /// The contents of a variable of this type, whose initialiser must be constant.
    pub(super) fn data(&mut self, ty: Ty<'a>, init: Init<'a>, at: At) -> Checked<Data> {
        // The zeros at the end of a global variable take no room until it is made.
        let room = match init {
            Init::Parts(parts) if ty.space() == Space::Global => {
                parts.iter().map(|part| part.offset.saturating_add(part.size())).max()
            }
            _ => ty.size(),
        };
        self.spend_constant(room.unwrap_or(0).max(bytes_written(init)), at)?;
        let mut data = Data::default();
        match self.write_init(init, 0, &mut data) {
            Ok(()) => Ok(data),
            Err(at) => self.error(at, "this is not a constant"),
        }
    }

    pub(super) fn spend_constant(&mut self, bytes: u64, at: At) -> Checked<()> {
        if self.constant_bytes.saturating_add(bytes) > limits::CONSTANT_BYTES {
            let limit = limits::CONSTANT_BYTES >> 20;
            return self.error(at, format!("constant data is over the limit of {limit} MiB"));
        }
        self.constant_bytes += bytes;
        Ok(())
    }

    /// Turns the initialiser of a private table into a copy from constant memory, if it can.
    pub(super) fn as_table(&mut self, name: &str, ty: Ty<'a>, init: Init<'a>, at: At) -> Init<'a> {
        /// Fewer values are as well stored one by one.
        const MANY: u64 = 64;
        let Init::Parts(parts) = init else { return init };
        let count =
            |part: &Part| if let Content::Bytes(_) = part.content { part.size() } else { 1 };
        let is_table = ty.qualifiers.is_const && matches!(ty.kind, types::Kind::Array(..));
        let size = ty.size().unwrap_or(0).max(bytes_written(init));
        let mut data = Data::default();
        if !(is_table || parts.iter().map(count).sum::<u64>() > MANY)
            || self.constant_bytes.saturating_add(size) > limits::CONSTANT_BYTES / 2
        {
            return init;
        }
        // A failed attempt takes time too.
        self.constant_bytes += size;
        if self.write_init(init, 0, &mut data).is_err() {
            return init;
        }
        let table = self.add_global(name, self.in_space(ty, Space::Constant), data);
        Init::Value(self.node(at, ty, Kind::Load(self.global(table, at))))
    }

    /// The number in a place that never changes.
    pub(super) fn read_constant(&self, place: Node<'a>) -> Option<Node<'a>> {
        let ty = place.ty;
        let (number, lanes) = ty.shape().filter(|_| !ty.qualifiers.is_volatile)?;
        let (data, offset) = self.constant_data(place)?;
        if data.addresses.range(offset.saturating_sub(7)..offset + ty.size()?).next().is_some() {
            return None;
        }
        let width = number.scalar().bytes().max(1);
        let lane = |lane: u64| {
            let byte =
                |n| data.bytes.get((offset + lane * width + n) as usize).copied().unwrap_or(0);
            (0..width).map(|n| u64::from(byte(n)) << (8 * n)).sum()
        };
        let lanes: Vec<u64> = (0..lanes.into()).map(lane).collect();
        Some(self.constant_lanes(place.at, ty, &lanes))
    }

    /// The unchanging variable that wholly holds a place, and the place's offset.
    fn constant_data(&self, place: Node<'a>) -> Option<(&Data, u64)> {
        let (index, offset) = match place.kind {
            _ if !matches!(place.ty.space(), Space::Constant | Space::Global) => return None,
            Kind::Global(index) => (index, 0),
            Kind::Deref(pointer) => static_address(pointer)?,
            _ => return None,
        };
        let global = &self.program.globals[index];
        let offset = u64::try_from(offset).ok()?;
        (global.is_fixed && offset + place.ty.size()? <= global.ty.size()?)
            .then_some((&global.data, offset))
    }

    /// Fails with the place of what is not constant.
    fn write_init(&self, init: Init<'a>, start: u64, data: &mut Data) -> Result<(), At> {
        let parts = match init {
            Init::Value(value) => return self.write_value(value, start, data),
            Init::Parts(parts) => parts,
        };
        for part in parts {
            let offset = start + part.offset;
            data.clear(offset, part.size());
            match part.content {
                Content::Value(value) => self.write_value(value, offset, data)?,
                Content::Bytes(bytes) => data.write(offset, bytes),
                Content::Zeros(_) => {}
            }
        }
        Ok(())
    }

    fn write_value(&self, value: Node<'a>, offset: u64, data: &mut Data) -> Result<(), At> {
        if value.is_constant() {
            let width = value.ty.ir().scalar.bytes().max(1);
            for lane in 0..value.ty.lanes().into() {
                let bytes = value.lane(lane).unwrap_or(0).to_le_bytes();
                data.write(offset + lane as u64 * width, &bytes[..width as usize]);
            }
        } else if let Kind::Load(place) = value.kind {
            if let Kind::Temporary(_, init) = place.kind {
                return self.write_init(init, offset, data);
            }
            let (source, start) = self.constant_data(place).ok_or(value.at)?;
            let size = place.ty.size().unwrap_or(0);
            let bytes = source.bytes.get(start as usize..).unwrap_or_default();
            data.write(offset, &bytes[..bytes.len().min(size as usize)]);
            for (&at, &address) in
                source.addresses.range(start..(start + size).saturating_sub(7).max(start))
            {
                data.addresses.insert(offset + at - start, address);
            }
        } else {
            let is_constant =
                |&(index, _): &(usize, i64)| self.program.globals[index].ty.space() != Space::Local;
            data.addresses
                .insert(offset, static_address(value).filter(is_constant).ok_or(value.at)?);
        }
        Ok(())
    }
}

/// The bytes that an initialiser's parts write. Designators may write the same ones many times.
fn bytes_written(init: Init<'_>) -> u64 {
    let Init::Parts(parts) = init else { return 0 };
    let written = |part: &Part| match part.content {
        Content::Value(&Expr {
            kind: Kind::Load(&Expr { kind: Kind::Temporary(_, init), .. }),
            ..
        }) => bytes_written(init).max(part.size()),
        _ => part.size(),
    };
    parts.iter().map(written).fold(0, u64::saturating_add)
}

/// Whether this is a constant number or address.
pub fn is_static(value: Node<'_>) -> bool {
    value.is_constant() || static_address(value).is_some()
}

/// The global that a pointer points into, and how far, if that is constant.
fn static_address(mut pointer: Node<'_>) -> Option<(usize, i64)> {
    let mut offset = 0i64;
    loop {
        pointer = match pointer.kind {
            Kind::Address(place) => {
                let Kind::Global(index) = place.kind else { return None };
                return Some((index, offset));
            }
            Kind::Op { op: Op::Index(scale), args: &[base, index], .. } => {
                offset = offset.wrapping_add(scale.wrapping_mul(index.lane(0)? as i64));
                base
            }
            Kind::Op { op: Op::Cast(Cast::Bits), args: &[inner], .. } => inner,
            _ => return None,
        }
    }
}

impl Data {
    fn write(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        self.bytes.resize(self.bytes.len().max(range.end), 0);
        self.bytes[range].copy_from_slice(bytes);
    }

    fn clear(&mut self, offset: u64, size: u64) {
        let [start, end] = [offset, offset + size].map(|at| self.bytes.len().min(at as usize));
        self.bytes[start..end].fill(0);
        while let Some((&at, _)) =
            self.addresses.range(offset.saturating_sub(7)..offset + size).next()
        {
            self.addresses.remove(&at);
        }
    }
}
