//! A Vulkan structure as data.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::structure::{Count, Member, Structure, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A null pointer or handle.
    Null,
    /// The bits of any scalar, zero-extended.
    Number(u64),
    Text(String),
    Bytes(Vec<u8>),
    Code(Arc<[u32]>),
    /// An array, or the links of a `pNext` chain.
    List(Vec<Value>),
    /// Also an object's create info, in place of its handle.
    Struct(Struct),
}

/// Cheap to copy.
#[derive(Clone)]
pub struct Struct {
    pub kind: &'static Structure,
    /// One for each member.
    values: Arc<Vec<Value>>,
}

impl Struct {
    /// All zeroes, but for its `sType`.
    pub fn new(name: &str) -> Self {
        fn zero(ty: Type, count: Count) -> Value {
            match (ty, count) {
                (_, Count::Optional | Count::List(_)) => Value::Null,
                (Type::Text | Type::Chain | Type::Handle(_), _) => Value::Null,
                (_, Count::Array(length)) => Value::List(vec![zero(ty, Count::One); length]),
                (Type::Struct(name), _) => Struct::new(name).into(),
                _ => Value::Number(0),
            }
        }
        let kind = Structure::named(name);
        let zeroes = kind.members().iter().map(|it| zero(it.ty, it.count));
        let values = Arc::new(zeroes.collect());
        match kind.tag {
            Some((_, tag)) => Struct { kind, values }.with("sType", tag),
            None => Struct { kind, values },
        }
    }

    pub fn is(&self, name: &str) -> bool {
        self.kind.name == name
    }

    pub fn members(&self) -> impl Iterator<Item = (&'static Member, &Value)> {
        self.kind.members().iter().zip(self.values.iter())
    }

    /// A member that this kind of structure lacks is null, so one walk serves related kinds.
    pub fn get(&self, key: &str) -> &Value {
        (self.kind.position(key)).map_or(&Value::Null, |at| &self.values[at])
    }

    /// The low 32 bits.
    pub fn number(&self, key: &str) -> u32 {
        self.get(key).bits() as u32
    }

    pub fn child(&self, key: &str) -> Option<&Struct> {
        self.get(key).as_struct()
    }

    pub fn children(&self, key: &str) -> impl Iterator<Item = &Struct> + use<'_> {
        self.get(key).items().iter().filter_map(Value::as_struct)
    }

    /// The structure of this kind in the `pNext` chain.
    pub fn next(&self, name: &str) -> Option<&Struct> {
        self.children("pNext").find(|link| link.is(name))
    }

    /// Sets a member that the structure must have, and the one that counts it.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let (value, at) = (value.into(), self.kind.position(key));
        let at = at.unwrap_or_else(|| panic!("{} has no {key}", self.kind.name));
        if let (Count::List(Some(counter)), Some(length)) =
            (self.kind.members()[at].count, value.length())
        {
            self.set(counter, length as u64);
        }
        Arc::make_mut(&mut self.values)[at] = value;
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    /// This structure and all that it leads to, parents first.
    pub fn descendants(&self) -> Vec<&Struct> {
        let below = self.values.iter().flat_map(Value::items);
        let below = below
            .filter_map(Value::as_struct)
            .flat_map(Self::descendants);
        [self].into_iter().chain(below).collect()
    }

    /// Visits [`Self::descendants`] in their order, as they are once their parents have changed.
    pub fn change_all(&mut self, change: &mut impl FnMut(&mut Struct)) {
        change(self);
        for value in Arc::make_mut(&mut self.values) {
            let items = match value {
                Value::List(items) => &mut items[..],
                one => std::slice::from_mut(one),
            };
            for item in items {
                if let Value::Struct(child) = item {
                    child.change_all(change);
                }
            }
        }
    }
}

impl Value {
    pub fn bits(&self) -> u64 {
        match self {
            Value::Number(bits) => *bits,
            _ => 0,
        }
    }

    pub fn as_struct(&self) -> Option<&Struct> {
        match self {
            Value::Struct(it) => Some(it),
            _ => None,
        }
    }

    /// What a list holds; or else the value itself, unless it is null.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::List(items) => items,
            Value::Null => &[],
            one => std::slice::from_ref(one),
        }
    }

    /// What its counter must say.
    pub fn length(&self) -> Option<usize> {
        match self {
            Value::List(items) => Some(items.len()),
            Value::Bytes(bytes) => Some(bytes.len()),
            Value::Code(words) => Some(size_of_val(&**words)),
            _ => None,
        }
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.is(other.kind.name) && self.values == other.values
    }
}

impl Eq for Struct {}

impl Hash for Struct {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.kind.name, &self.values).hash(state);
    }
}

impl fmt::Debug for Struct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = self.members().map(|(member, value)| (&member.key, value));
        f.write_str(self.kind.name)?;
        f.debug_map().entries(members).finish()
    }
}

macro_rules! convert {
    ($($ty:ty: |$it:ident| $value:expr),+) => {
        $(impl From<$ty> for Value {
            fn from($it: $ty) -> Self {
                $value
            }
        })+
    };
}

convert!(
    u64: |it| Value::Number(it),
    u32: |it| Value::Number(it.into()),
    i32: |it| Value::Number((it as u32).into()),
    bool: |it| Value::Number(it.into()),
    f32: |it| Value::Number(it.to_bits().into()),
    &str: |it| Value::Text(it.to_owned()),
    Struct: |it| Value::Struct(it)
);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, T::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Value::List(items.into_iter().map(T::into).collect())
    }
}
