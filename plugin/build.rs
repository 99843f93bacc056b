fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // The library's idle threads outlive its handles, so `dlclose` must leave its code in place.
        Ok("linux") => println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete"),
        // Otherwise a program linked against the library would look for it in the build folder.
        Ok("macos") => println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libcauseway.dylib"),
        _ => {}
    }
}
