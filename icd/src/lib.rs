//! FerroCL's installable client driver: the C ABI.
