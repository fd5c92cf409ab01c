//! Draws a fragment shader over the target, a quad of 2 by 2 pixels at a time.

use spirv::BuiltIn;

use super::arithmetic::{from_f64, to_f64, within};
use super::execution::Expected;
use super::fault::{Harm, MayHalt};
use super::machine::{Invocation, Machine};
use super::program::{Format, Located, Program, SCALAR_LIMIT};
use super::pure::likely;
use super::quad::Derivatives;
use super::scalar::{Scalar, granting};
use super::{Place, Stop, Watcher, quad};
use crate::pipeline::{DEPTH, Numeric, flat_input, interpolated_input};

/// Vulkan sets no bound. This is 16 units in the last place of the largest value at a corner.
const INTERPOLATION_ERROR: f64 = 1.0 / (1 << 19) as f64;

/// Invocations are numbered quad by quad, and some lie outside a target of odd size.
pub fn pixel(invocation: u32, [width, _]: [u32; 2]) -> [u32; 2] {
    let (quad, across) = (invocation / 4, width.div_ceil(2).max(1));
    [
        quad % across * 2 + invocation % 2,
        quad / across * 2 + invocation / 2 % 2,
    ]
}

/// The value of each declared component of each pixel, in no order.
pub fn draw<W: Watcher>(
    machine: &mut Machine<W>,
    size: [u32; 2],
    derivatives: &mut Derivatives,
) -> MayHalt<Vec<Expected>> {
    let (program, [width, height]) = (machine.program, size);
    let quads = u64::from(width.div_ceil(2)) * u64::from(height.div_ceil(2));
    if quads.saturating_mul(4 * program.outputs.len().max(1) as u64) > SCALAR_LIMIT as u64 {
        let what = format!("outputs of {width} by {height} pixels");
        return Err(Stop::Unsupported(what).into());
    }
    let mut lanes = [(); 4].map(|()| Invocation::new(program));
    let mut expected = Vec::new();
    for quad in 0..quads as u32 {
        machine.spend((program.inputs.len() + program.built_ins.len()) as u64)?;
        let mut inside = [false; 4];
        for (lane, it) in lanes.iter_mut().enumerate() {
            it.restart(quad * 4 + lane as u32);
            let [x, y] = pixel(it.number, size);
            inside[lane] = x < width && y < height;
            it.is_helper = !inside[lane];
            feed(program, it, size)?;
        }
        let kept = quad::run(machine, &mut lanes, derivatives)?;
        for lane in (0..4).filter(|&lane| inside[lane]) {
            collect(machine, &lanes[lane], kept[lane], size, &mut expected)?;
        }
    }
    Ok(expected)
}

fn feed(program: &Program, it: &mut Invocation, size: [u32; 2]) -> MayHalt {
    let centre = pixel(it.number, size).map(|place| f64::from(place) + 0.5);
    let float = |value: f64| Scalar::Exact(from_f64(value, 32));
    let near = |value: f64, error: f64, bits| within(value, value - error, value + error, bits);
    for &(built_in, span) in &program.built_ins {
        let flag = |value: bool| [Scalar::Exact(value.into()); 4];
        let values = match built_in {
            BuiltIn::FragCoord => [
                float(centre[0]),
                float(centre[1]),
                near(DEPTH.into(), INTERPOLATION_ERROR, 32),
                near(1.0, INTERPOLATION_ERROR, 32),
            ],
            BuiltIn::SamplePosition => [float(0.5); 4],
            BuiltIn::FrontFacing => flag(true),
            BuiltIn::HelperInvocation => flag(it.is_helper),
            BuiltIn::SampleMask => flag(!it.is_helper),
            BuiltIn::SampleId | BuiltIn::PrimitiveId | BuiltIn::Layer => flag(false),
            BuiltIn::ViewportIndex | BuiltIn::ViewIndex | BuiltIn::ShadingRateKHR => flag(false),
            _ => return Err(Stop::Unsupported(format!("the built-in {built_in:?}")).into()),
        };
        it.set(span, values);
    }
    let across = [0, 1].map(|axis| centre[axis] / f64::from(size[axis]));
    for input in &program.inputs {
        let Format { numeric, bits } = input.format;
        let flat = flat_input(input.location, input.component);
        it.registers[input.register as usize] = match numeric {
            Numeric::Float if input.is_flat => Scalar::Exact(from_f64(flat.into(), bits)),
            Numeric::Float => {
                let unit = if bits == 16 { 1024.0 } else { 1.0 } * INTERPOLATION_ERROR;
                let value = interpolated_input(input.location, input.component, across);
                near(value, (f64::from(input.location) + 2.0) * unit, bits)
            }
            Numeric::Signed | Numeric::Unsigned => Scalar::Exact(flat.into()),
        };
    }
    Ok(())
}

fn collect<W>(
    machine: &mut Machine<W>,
    it: &Invocation,
    mut is_kept: bool,
    size: [u32; 2],
    expected: &mut Vec<Expected>,
) -> MayHalt {
    let program = machine.program;
    if let Some((at, register)) = program.sample_mask.filter(|_| is_kept) {
        let mask = likely(
            it.registers[register as usize],
            at,
            &mut machine.is_presumed,
        );
        is_kept = mask.map_err(|origin| it.actor(at).suffers(origin, Harm::SampleMask))? & 1 != 0;
    }
    let [x, y] = pixel(it.number, size);
    for output in &program.outputs {
        let place = Place::Pixel {
            location: output.location,
            y,
            x,
            component: output.component,
        };
        let format = Format {
            bits: 32,
            ..output.format
        };
        expected.push(match it.registers[output.register as usize] {
            _ if !is_kept => Expected::cleared(place, format),
            Scalar::Undefined(origin) => {
                return Err(it.actor(output.at).suffers(origin, Harm::Output(place)));
            }
            value => Expected::new(place, format, granting([value], |[it]| widen(it, output))),
        });
    }
    Ok(())
}

/// To the 32 bits of the attachment. On the way there a denormal may be flushed.
fn widen(value: Scalar, Located { format, .. }: &Located) -> Scalar {
    let smallest_normal = match format.bits {
        16 => 1.0 / 16384.0,
        _ => f64::from(f32::MIN_POSITIVE),
    };
    match (value, format.numeric) {
        (Scalar::Exact(bits), Numeric::Signed) => {
            Scalar::Exact((format.sign_extend(bits) as u32).into())
        }
        (Scalar::Exact(bits), Numeric::Float) => {
            let number = to_f64(bits, format.bits);
            let (bits, low, high) = (from_f64(number, 32), number.min(0.0), number.max(0.0));
            match number != 0.0 && number.abs() < smallest_normal {
                true => Scalar::Rounded { bits, low, high },
                false => Scalar::Exact(bits),
            }
        }
        (Scalar::Rounded { bits, low, high }, _) => {
            let bits = from_f64(to_f64(bits, format.bits), 32);
            Scalar::Rounded { bits, low, high }
        }
        _ => value,
    }
}
