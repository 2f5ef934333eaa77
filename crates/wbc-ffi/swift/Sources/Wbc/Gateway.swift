import CWbc
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// A `wbc_transport` on `URLSession`, which must outlast its device.
final class Gateway {
    private let address: URL

    init(address: URL) throws {
        guard ["https", "http"].contains(address.scheme) else {
            let fault = "the gateway's address is a URL that starts with https:// or http://"
            throw WbcError(kind: "wrong-use", code: "GatewayAddress", description: fault)
        }
        self.address = address
    }

    var transport: wbc_transport {
        wbc_transport(context: Unmanaged.passUnretained(self).toOpaque()) { context, path, _, exchange in
            Unmanaged<Gateway>.fromOpaque(context!).takeUnretainedValue().post(String(cString: path!), exchange!)
        }
    }

    private func post(_ path: String, _ exchange: OpaquePointer) -> Int32 {
        var body = Data()
        while true {
            let piece = try? Data(room: 1 << 16) { output, _ in
                wbc_exchange_read(exchange, output) ? WBC_OK : WBC_ERROR_SYSTEM
            }
            guard let piece else { return 1 }
            if piece.isEmpty { break }
            body += piece
        }
        // Longer than the gateway waits for its backend, so that its own answer comes first.
        var request = URLRequest(url: address.appendingPathComponent(path), timeoutInterval: 120)
        request.httpMethod = "POST"
        request.httpBody = body
        request.setValue("application/octet-stream", forHTTPHeaderField: "Content-Type")

        // Each request has a session of its own. On a connection that it reuses, one may send a request again.
        let answer = Answer(exchange)
        let session = URLSession(configuration: .ephemeral, delegate: answer, delegateQueue: nil)
        session.dataTask(with: request).resume()
        answer.ended.wait()
        session.finishTasksAndInvalidate()
        return answer.failure
    }
}

/// Hands each piece to the library as it comes, so a forged answer is refused before it fills the memory.
/// A session makes one call at a time, and `post` waits for the last.
private final class Answer: NSObject, URLSessionDataDelegate, @unchecked Sendable {
    let ended = DispatchSemaphore(value: 0)
    private(set) var failure: Int32 = 0
    private var exchange: OpaquePointer?

    init(_ exchange: OpaquePointer) { self.exchange = exchange }

    private func report(_ piece: Data, of task: URLSessionTask) -> Bool {
        let status = UInt16(clamping: (task.response as? HTTPURLResponse)?.statusCode ?? 0)
        return piece.withBytes { wbc_exchange_answer(exchange, status, $0) }
    }

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        if !report(data, of: dataTask) { dataTask.cancel() }
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        completionHandler(nil)
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        if let error {
            failure = Int32(clamping: ((error as? URLError)?.code ?? .unknown).rawValue)
        } else {
            // An answer with no body has not been reported yet.
            _ = report(Data(), of: task)
        }
        exchange = nil
        ended.signal()
    }
}
