import CWbc
import Foundation

/// Why a call failed.
public struct WbcError: LocalizedError, CustomStringConvertible {
    /// What to do about it, such as "needs-admission" or "try-again". Every language has these kinds.
    public let kind: String
    /// The name of the cause, which is the same in every language and every release.
    public let code: String
    public let description: String
    public var errorDescription: String? { description }
}

/// Makes a call to the C library, and throws its failure.
@discardableResult
public func check(_ call: (UnsafeMutablePointer<wbc_error>) -> wbc_status) throws -> wbc_status {
    var error = wbc_error()
    let status = call(&error)
    if status == WBC_OK || status == WBC_MORE { return status }
    throw WbcError(kind: text(error.kind), code: text(error.code), description: text(error.message))
}

private func text<Characters>(_ array: Characters) -> String {
    withUnsafeBytes(of: array) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
}

/// C would take a zero for the end, and so use another name or route than the caller gave.
func requireNoZero(in texts: String...) throws {
    if texts.contains(where: { $0.utf8.contains(0) }) {
        throw WbcError(kind: "wrong-use", code: "Argument", description: "a text holds a zero byte")
    }
}

extension Data {
    /// Lends these bytes to the C library.
    public func withBytes<T>(_ body: (wbc_bytes) -> T) -> T {
        withUnsafeBytes { (raw: UnsafeRawBufferPointer) in body(wbc_bytes(data: raw.baseAddress, len: raw.count)) }
    }

    /// What a call to the C library writes into a buffer of this capacity.
    init(
        room: Int, fill: (UnsafeMutablePointer<wbc_buffer>, UnsafeMutablePointer<wbc_error>) -> wbc_status
    ) throws {
        self.init(count: room)
        count = try withUnsafeMutableBytes { (raw: UnsafeMutableRawBufferPointer) in
            var output = wbc_buffer(data: raw.baseAddress, capacity: raw.count, len: 0)
            try check { fill(&output, $0) }
            return output.len
        }
    }
}
