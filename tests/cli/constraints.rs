//! The flags that hold something fixed.

use crate::listing::Listing;
use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary, contains};

fn result(sandbox: &Sandbox, test: &str, flags: &[&str]) -> Listing {
    sandbox.reduce(test, flags).succeeds();
    Listing::of(&bytemuck::pod_collect_to_vec(&sandbox.read(OUTPUT)))
}

/// The shader, and two overloads of `shade` that each negate a number.
fn with_overloads() -> Sandbox {
    let function = |id| {
        format!(
            "%{id} = OpFunction %void None %signature\n%{id}_entry = OpLabel
             %{id}_value = OpFNegate %float %one\nOpReturn\nOpFunctionEnd\n"
        )
    };
    let names = "OpName %a \"shade(f1;\"\nOpName %b \"shade(i1;\"\nOpDecorate";
    let sandbox = Sandbox::new();
    let text = SHADER.replace("OpDecorate", names) + &function("a") + &function("b");
    sandbox.write(INPUT, binary(&text));
    sandbox
}

#[test]
fn keep_interface_keeps_an_output_that_nothing_needs() {
    let sandbox = Sandbox::new();
    assert_eq!(result(&sandbox, "true", &[]).all("OpVariable").count(), 0);
    let kept = result(&sandbox, "true", &["--keep-interface"]);
    let entry = kept.all("OpEntryPoint").next().unwrap();
    let output = kept.all("OpVariable").next().unwrap();
    assert!(entry.has("Fragment") && entry.has(output.result.as_ref().unwrap()));
    assert!(output.has("Output") && kept.all("OpDecorate").any(|line| line.has("Location")));
    assert_eq!(kept.code(None).len(), 2);
}

#[test]
fn keep_names_keeps_the_names_of_survivors_only() {
    let sandbox = Sandbox::new();
    assert_eq!(result(&sandbox, "true", &[]).all("OpName").count(), 0);
    result(&sandbox, "true", &["--keep-names"]);
    let kept = sandbox.read(OUTPUT);
    assert!(contains(&kept, "hay") && !contains(&kept, "needle"));
}

#[test]
fn no_undef_introduces_none() {
    let sandbox = Sandbox::new();
    let undefs = |flags: &[&str]| {
        let flags = [&["--only", "operands-to-undef"], flags].concat();
        result(&sandbox, "true", &flags).all("OpUndef").count()
    };
    assert_eq!((undefs(&[]), undefs(&["--no-undef"])), (1, 0));
}

#[test]
fn target_function_takes_a_name_or_an_id() {
    let sandbox = with_overloads();
    let sizes = |wanted| -> Vec<usize> {
        let module = result(&sandbox, "true", &["--target-function", wanted]);
        module.functions().map(<[_]>::len).collect()
    };
    for main in ["hay", "main", "1", "%1"] {
        assert_eq!(sizes(main), [4, 5, 5], "{main}");
    }
    assert_eq!(sizes("shade(f1;"), [7, 4, 5]);
    assert_eq!(sizes("%shade_i1_"), [7, 5, 4]);
    assert_eq!(sizes("0"), [4]);
}

#[test]
fn a_wrong_target_function_is_refused_before_any_test() {
    let sandbox = with_overloads();
    sandbox.script("test.sh", r#"touch "$SANDBOX/ran""#);
    let refuses = |wanted, phrases: &[&str]| {
        sandbox
            .reduce("./test.sh", &["--target-function", wanted])
            .fails(2, phrases);
    };
    refuses("needle", &["no function", "needle"]);
    refuses("2", &["no function"]);
    refuses("shade", &["several functions", "3, 4"]);
    assert!(!sandbox.path("ran").exists() && !sandbox.path(OUTPUT).exists());
}
