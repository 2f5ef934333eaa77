import CWbc
import Foundation

/// A device's table file. Whoever copies that file can do all that the device can. Tasks can share it.
public final class Tables: @unchecked Sendable {
    private var handle: OpaquePointer?

    /// Checks the file, and copies it.
    public init(file: Data) throws {
        try check { error in file.withBytes { wbc_tables_load($0, 0, &handle, error) } }
    }

    deinit { wbc_endpoint_free(&handle) }

    /// The associated data is authenticated but not stored, so the opener must give the same.
    public func seal(_ message: Data, associatedData: Data = Data()) throws -> Data {
        func seal(_ output: UnsafeMutablePointer<wbc_buffer>, _ error: UnsafeMutablePointer<wbc_error>?) -> wbc_status {
            message.withBytes { input in associatedData.withBytes { wbc_seal(handle, input, $0, 0, nil, output, error) } }
        }
        // A buffer with no room asks for the length. Any other failure comes again in the second call.
        var needed = wbc_buffer()
        _ = seal(&needed, nil)
        return try Data(room: needed.len, fill: seal)
    }

    /// Gives the whole message, or throws.
    public func open(_ sealed: Data, associatedData: Data = Data()) throws -> Data {
        try Data(room: sealed.count) { output, error in
            sealed.withBytes { input in associatedData.withBytes { wbc_open(handle, input, $0, output, error) } }
        }
    }

    /// Lends the `wbc_endpoint`, for the C library's other calls.
    public func withHandle<T>(_ body: (OpaquePointer?) throws -> T) rethrows -> T {
        try withExtendedLifetime(self) { try body(handle) }
    }
}
