import CWbc
import Foundation

/// One device, as its gateway knows it. It keeps its tables and its lease by itself. Tasks can share it.
public final class Device: @unchecked Sendable {
    /// What the backend answered. The status is 502 or 504 if the gateway could not reach it.
    public struct Reply: Sendable {
        public let status: Int
        public let body: Data
    }

    /// The devices that wait for this task's `admit`, and so would keep its calls waiting for ever.
    @TaskLocal private static var enrolling: [Device] = []

    private let gateway: Gateway
    private var handle: OpaquePointer?

    /// Reads and sends nothing yet. `anchors` are what `wbc anchor` prints. Keep `folder` out of backups.
    ///
    /// `configure` can set the C library's other options. Unless it sets a `signer`, the key is a file in the
    /// folder, and a copy of the folder is a working clone.
    public init(
        gateway: URL, name: String, anchors: [String], folder: URL,
        configure: (inout wbc_device_options) -> Void = { _ in }
    ) throws {
        let anchors = anchors.joined(separator: " ")
        try requireNoZero(in: name, anchors, folder.path)
        self.gateway = try Gateway(address: gateway)
        let texts = [strdup(name), strdup(anchors), strdup(folder.path)]
        defer { for text in texts { free(text) } }
        var options = wbc_device_options()
        options.name = UnsafePointer(texts[0])
        options.anchors = UnsafePointer(texts[1])
        options.folder = UnsafePointer(texts[2])
        options.transport = self.gateway.transport
        configure(&options)
        try check { wbc_device_new(&options, &handle, $0) }
    }

    deinit { wbc_device_free(&handle) }

    /// Makes a new key, has `admit` get it admitted, and grows the device's tables.
    ///
    /// `admit` should log the user in afresh, and send your backend the key, which is in hex. If it throws, the
    /// device keeps the key that it had. A device that the server still accepts is left as it is.
    public func enrol(admit: @escaping @Sendable (_ key: String) async throws -> Void) async throws {
        let enrolling = Self.enrolling + [self]
        let admission = Admission { key in try await Self.$enrolling.withValue(enrolling) { try await admit(key) } }
        try await inBackground { handle in
            let context = Unmanaged.passUnretained(admission).toOpaque()
            do {
                try check { wbc_device_enrol(handle, Admission.callback, context, $0) }
            } catch {
                throw admission.failure ?? error
            }
        }
    }

    /// Sends `body` to a `route` of the backend. After an error, the backend may or may not have had the call.
    ///
    /// The backend gets it once at most, unless you give it a `repeatID`. The device then sends it again if it
    /// finds that its lease has ended.
    public func call(_ route: String, _ body: Data = Data(), repeatID: UUID? = nil) async throws -> Reply {
        try requireNoZero(in: route)
        return try await inBackground { handle in
            let id = repeatID.map { withUnsafeBytes(of: $0.uuid) { [UInt8]($0) } }
            var reply = wbc_reply()
            defer { wbc_reply_free(&reply) }
            try check { error in body.withBytes { wbc_device_call(handle, route, $0, id, &reply, error) } }
            return Reply(status: Int(reply.status), body: Data(UnsafeBufferPointer(start: reply.body, count: reply.len)))
        }
    }

    /// Lends the `wbc_device`, for the C library's other calls. They block, so `body` runs on a dispatch queue.
    public func inBackground<T: Sendable>(_ body: @escaping @Sendable (OpaquePointer?) throws -> T) async throws -> T {
        if Self.enrolling.contains(where: { $0 === self }) {
            throw WbcError(kind: "wrong-use", code: "Reentered", description: "`admit` cannot use the device that called it")
        }
        return try await withCheckedThrowingContinuation { continuation in
            DispatchQueue.global().async { continuation.resume(with: Result { try body(self.handle) }) }
        }
    }
}

/// Lets the library's blocking callback wait for the app's asynchronous login. The semaphore guards `failure`.
private final class Admission: @unchecked Sendable {
    private let admit: @Sendable (String) async throws -> Void
    private(set) var failure: (any Error)?

    init(_ admit: @escaping @Sendable (String) async throws -> Void) { self.admit = admit }

    static let callback: @Sendable @convention(c) (UnsafeMutableRawPointer?, UnsafePointer<CChar>?) -> Int32 = {
        Unmanaged<Admission>.fromOpaque($0!).takeUnretainedValue().run(key: String(cString: $1!))
    }

    private func run(key: String) -> Int32 {
        let ended = DispatchSemaphore(value: 0)
        Task {
            do { try await admit(key) } catch { failure = error }
            ended.signal()
        }
        ended.wait()
        return failure == nil ? 0 : 1
    }
}
