//! What a debugger is told of a function's variables.
//!
//! A function that shows them keeps a *record* in private memory. That has a copy of each variable
//! that needs no address, and the address of each other one. Each statement starts with the IR's
//! `Host::Describe`, which names the record and a constant that holds a [`Description`].

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// One function of the source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// The name that it is linked by.
    pub name: String,
    /// Variables and types name a type by its position here.
    pub types: Vec<Type>,
    /// That of the whole function, and then each before those inside it.
    pub scopes: Vec<Scope>,
}

/// The variables of one block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    /// Where they can be seen.
    pub lines: RangeInclusive<u32>,
    /// In the order of the source.
    pub variables: Vec<Variable>,
}

/// A name for something in the record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the source.
    pub name: String,
    /// Its type.
    pub ty: usize,
    /// Where it is in the record.
    pub offset: u64,
    /// Whether only its address is there.
    pub is_indirect: bool,
    /// Whether it is one of the function's parameters.
    pub is_parameter: bool,
}

/// A type of OpenCL C.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Type {
    /// It is empty if the type has none.
    pub name: String,
    /// Its bytes, with any padding.
    pub size: u64,
    /// What it is made of.
    pub form: Form,
}

/// What a [`Type`] is made of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Form {
    /// `void`, or a type whose contents mean nothing to the programmer.
    Opaque,
    /// `bool`
    Truth,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// A floating-point number.
    Float,
    /// So many lanes of a type.
    Vector(usize, u64),
    /// So many elements of a type.
    Array(usize, u64),
    /// A pointer to a type.
    Pointer(usize),
    /// Each member's name, type and offset.
    Struct(Vec<(String, usize, u64)>),
    /// The same for a union.
    Union(Vec<(String, usize, u64)>),
}

impl Description {
    /// The contents of its constant.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every description has an encoding")
    }

    /// The reverse of [`Description::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Description> {
        postcard::from_bytes(bytes).ok()
    }
}
