// The Swift package against the real gateway, in a folder where .ci/slow/swift has put the command's files.
import CWbc
import Foundation
import FoundationNetworking
import Wbc

let environment = ProcessInfo.processInfo.environment

func post(_ variable: String, _ path: String, _ body: String = "") async throws {
    var request = URLRequest(url: URL(string: "\(ProcessInfo.processInfo.environment[variable]!)/\(path)")!)
    request.httpMethod = "POST"
    let (_, answer) = try await URLSession.shared.upload(for: request, from: Data(body.utf8))
    precondition((answer as! HTTPURLResponse).statusCode < 300)
}

@MainActor func fails(_ kind: String, _ code: String, line: UInt = #line, _ call: @MainActor () async throws -> Any) async {
    do {
        _ = try await call()
        preconditionFailure("it did not fail", line: line)
    } catch {
        let failure = error as? WbcError
        precondition([failure?.kind, failure?.code] == [kind, code], "\(failure?.code ?? "") \(error)", line: line)
    }
}

func expect<T: Equatable>(_ found: T, _ wanted: T, line: UInt = #line) {
    precondition(found == wanted, "\(found) is not \(wanted)", line: line)
}

@MainActor func start(
    _ gateway: String = environment["GATEWAY"]!, name: String = "checks",
    configure: (inout wbc_device_options) -> Void = { _ in }
) throws -> Device {
    try Device(
        gateway: URL(string: gateway)!, name: name, anchors: [environment["ANCHOR"]!],
        folder: URL(fileURLWithPath: "état de \(name)"), configure: configure)
}

let long = Data((0..<3_000_000).map { UInt8($0 % 251) })
let device = try start()
await fails("needs-admission", "NeedsAdmission") { try await device.call("echo") }
await fails("wrong-use", "Reentered") { try await device.enrol { _ in _ = try await device.call("echo") } }
do {
    try await device.enrol { _ in throw CancellationError() }
    preconditionFailure("the login's error was lost")
} catch is CancellationError {}
try await device.enrol { try await post("LOGIN", "checks", $0) }
try await device.enrol { _ in preconditionFailure("the gateway still accepts this device") }

let teapot = try await device.call("teapot")
expect(teapot.status, 418)
expect(teapot.body, Data("short and stout".utf8))
try await withThrowingTaskGroup(of: Void.self) { group in
    for body in [Data(), long[7..<9], long] + (1...100).map({ long.prefix($0) }) {
        group.addTask { expect(try await device.call("echo", body).body, body) }
    }
    try await group.waitForAll()
}
let id = UUID(uuidString: "00010203-0405-0607-0809-0A0B0C0D0E0F")
expect(try await device.call("whoami", repeatID: id).body, Data("checks 000102030405060708090a0b0c0d0e0f".utf8))
try await post("CONTROL", "restart")
expect(try await device.call("echo").status, 200)

await fails("wrong-use", "Argument") { try await device.call("echo\0more") }
await fails("wrong-use", "GatewayAddress") { try start("localhost:80") }
await fails("try-again", "Io") { try await start(CommandLine.arguments[1] + "/hang-up").call("echo") }
await fails("try-again", "Gateway") { try await start(CommandLine.arguments[1] + "/redirect").call("echo") }
await fails("try-again", "NotAGateway") { try await start(CommandLine.arguments[1] + "/endless").call("echo") }
await fails("refused", "TablesOverLimit") {
    try await start(name: "small") { $0.max_table_len = 1000 }.enrol { try await post("LOGIN", "small", $0) }
}
try await post("CONTROL", "revoke/checks")
await fails("needs-admission", "NeedsAdmission") { try await device.call("echo") }

let file = try Data(contentsOf: URL(fileURLWithPath: "phone-17.tables"))
let tables = try Tables(file: file)
for message in [Data(), long[7..<9], long] {
    let sealed = try tables.seal(message, associatedData: long[1..<3])
    expect(try tables.open(sealed, associatedData: Data([1, 2])), message)
    await fails("refused", "Unauthentic") { try tables.open(sealed) }
}
var identity = wbc_identity()
try tables.withHandle { handle in _ = try check { wbc_endpoint_identity(handle, &identity, $0) } }
expect(identity.device.0, CChar(UInt8(ascii: "p")))
await fails("refused", "TableFileLength") { try Tables(file: file.dropLast()) }
