//! `profile`, and the commands that take one.

use std::fs;
use std::path::Path;

use ferrocl_runtime::Profile;

use crate::{FERROCL, empty_folder, ferrocl, run};

/// Two platforms, as `clinfo --json` gives them, with only the answers that matter here.
const CLINFO: &str = r#"{ "platforms": [
  { "CL_PLATFORM_NAME": "AMD Accelerated Parallel Processing" }, { "CL_PLATFORM_NAME": "Old" } ],
  "devices": [ { "online": [ {
    "CL_DEVICE_NAME": "gfx1030 \"é\"", "CL_DEVICE_VENDOR_ID": 4098, "CL_DEVICE_VERSION": "OpenCL 2.0 ",
    "CL_DEVICE_TYPE": { "raw": 4, "type": ["CL_DEVICE_TYPE_GPU"] }, "CL_DEVICE_IMAGE_SUPPORT": true,
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256, "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 1024],
    "CL_DEVICE_LOCAL_MEM_SIZE": 1048576, "CL_DEVICE_WAVEFRONT_WIDTH_AMD": 64,
    "CL_DEVICE_MEM_BASE_ADDR_ALIGN": 2048, "CL_DEVICE_HOST_UNIFIED_MEMORY": false,
    "CL_DEVICE_BOARD_NAME_AMD": "<printDeviceInfo:9: get CL_DEVICE_BOARD_NAME_AMD : error -30>",
    "CL_DEVICE_EXTENSIONS": "cl_khr_fp64 cl_amd_media_ops cl_khr_subgroups " } ] },
  { "online": [ { "CL_DEVICE_NAME": "Phone", "CL_DEVICE_VERSION": "OpenCL 1.1 v1",
    "CL_DEVICE_TYPE": { " raw ": 4 }, "CL_DEVICE_EXTENSIONS": "cl_khr_fp16" } ] } ] }"#;

fn describe(folder: &Path, json: &[u8], device: &str) -> Result<String, String> {
    fs::write(folder.join("clinfo.json"), json).unwrap();
    let mut command = ferrocl(folder);
    command.current_dir(folder).args(["profile", "clinfo.json"]);
    run(if device.is_empty() { &mut command } else { command.args(["--device", device]) })
}

#[test]
fn clinfo_of_another_machine_gives_a_profile() {
    let folder = empty_folder("clinfo");
    let text = describe(&folder, CLINFO.as_bytes(), "GFX").unwrap();
    let amd = Profile::read(&text).unwrap();
    assert_eq!(amd.emulates.as_deref(), Some("gfx1030 \"é\""));
    assert_eq!((amd.work_item_sizes, amd.alignment, amd.warp_size()), ([256; 3], 256, Some(32)));
    assert!(
        amd.separate_memory && amd.features.has_language(200) && !amd.features.has("cl_khr_fp16")
    );
    assert_eq!(
        [0x1001, 0x4038].map(|it| amd.answers.get(it)),
        [Some(&4098u32.to_ne_bytes()[..]), None]
    );
    assert!(text.contains("#   cl_amd_media_ops\n") && text.contains("# the device has 1048576"));

    let phone =
        Profile::read(&describe(&folder, CLINFO.as_bytes(), "1").unwrap()).unwrap().features;
    assert!(phone.version() == 120 && phone.has("cl_khr_fp16") && !phone.has("__opencl_c_images"));

    let mailed =
        format!("\u{feff}A driver's warning {{}}\n{CLINFO}\nRegards\n").replace('\n', "\r\n");
    let wide: Vec<u8> = mailed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [mailed.as_bytes(), &wide] {
        assert_eq!(describe(&folder, saved, "0").as_ref(), Ok(&text));
    }
    for (json, device, refusal) in [
        (CLINFO, "", "  1  Phone"),
        (CLINFO, "nvidia", "choose one"),
        (&CLINFO[..300], "", "EOF"),
        ("Number of platforms 1", "", "not what `clinfo --json` prints"),
        (r#"{"platforms": [], "devices": []}"#, "", "no device"),
    ] {
        assert!(
            describe(&folder, json.as_bytes(), device).unwrap_err().contains(refusal),
            "{refusal}"
        );
    }
}

#[test]
fn a_live_device_and_its_clinfo_give_its_own_profile_back() {
    let folder = empty_folder("live");
    let under_nvidia = |program: &[&str]| {
        run(ferrocl(&folder).args(["run", "--only", "--profile", "nvidia", "--"]).args(program))
            .unwrap()
    };
    let live = Profile::read(&under_nvidia(&[FERROCL, "profile", "--device", "0"])).unwrap();
    let sent = describe(&folder, under_nvidia(&["clinfo", "--json"]).as_bytes(), "0").unwrap();
    let real = Profile::read_list("nvidia").unwrap().remove(0).remove(0);
    let limits = |it: &Profile| {
        let sizes = (
            it.work_item_sizes,
            it.local_memory,
            it.parameter_size,
            it.alignment,
            it.image_3d_size,
            it.write_image_args,
        );
        let flags = (it.non_uniform_groups, it.native_kernels, it.separate_memory, it.svm);
        (it.features, sizes, flags, it.warp_size(), it.extensions().count())
    };
    assert_eq!([limits(&live), limits(&Profile::read(&sent).unwrap())], [limits(&real); 2]);
    let formats = live.image_formats.unwrap();
    assert!(
        formats.len() > 50
            && formats.iter().all(|it| real.image_formats.as_ref().unwrap().contains(it))
    );
}

#[test]
fn compile_follows_the_profile() {
    let folder = empty_folder("compile-profile");
    fs::write(folder.join("a.cl"), "kernel void k(global float4 *v, double x) { *v *= 0.5; }")
        .unwrap();
    let compile = |options: &[&str], variable| {
        let mut command = ferrocl(&folder);
        run(command
            .current_dir(&folder)
            .env("FERROCL_PROFILE", variable)
            .args(["compile", "a.cl"])
            .args(options))
    };
    assert!(compile(&[], "").is_ok() && compile(&["--profile", "gpu"], "minimal").is_ok());
    assert!(compile(&[], "minimal").unwrap_err().contains("needs cl_khr_fp64"));
    assert!(compile(&["--profile", "gpu,nvidia"], "").unwrap_err().contains("error: the scalar"));
}
