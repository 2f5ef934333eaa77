// swift-tools-version: 6.0
import PackageDescription

let package = Package(
    name: "Wbc",
    platforms: [.macOS(.v10_15), .iOS(.v13)],
    products: [.library(name: "Wbc", targets: ["Wbc"])],
    targets: [
        .systemLibrary(name: "CWbc", pkgConfig: "wbc"),
        .target(name: "Wbc", dependencies: ["CWbc"]),
    ]
)
