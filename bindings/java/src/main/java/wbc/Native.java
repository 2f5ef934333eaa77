package wbc;

import java.io.IOException;
import java.io.InputStream;

/** The Rust library. Each {@code long} that names an object must come from a {@link Handle}. */
final class Native {
  static {
    Loader.load();
  }

  private Native() {}

  static native void free(long object);

  static native long load(
      InputStream input, long lengthOrNegative, boolean skipChecksum, int senders)
      throws IOException;

  static native long onStorage(String path, boolean skipChecksum, int senders) throws IOException;

  static native void verify(String path) throws IOException;

  static native String suite(long tables);

  static native String device(long tables);

  static native byte[] keyId(long tables);

  /** The ordinal of an {@link End}, or -1. */
  static native int sealedBy(byte[] sealed) throws IOException;

  static native int defaultChunkSize();

  static native long sealedLength(long tables, long length);

  static native byte[] seal(long tables, byte[] message, byte[] associatedData) throws IOException;

  static native byte[] open(long tables, byte[] sealed, byte[] associatedData) throws IOException;

  static native long sealer(long tables, byte[] associatedData, int chunkSize) throws IOException;

  static native long opener(long tables, byte[] associatedData);

  static native long rangeOpener(long tables, byte[] associatedData, long sealedLength);

  static native long unpacker(long tables, byte[] licence, byte[] name, long contentLength)
      throws IOException;

  static native int feed(long stream, byte[] input, int offset, int length) throws IOException;

  static native void end(long stream);

  static native int take(long stream, byte[] output, int offset, int most) throws IOException;

  static native int apparentLength(long stream, int sealedLength);

  static native void select(long stream, long start, long end);

  /** The start and end of the part that is wanted now, and then of those that are expected. */
  static native long[] wanted(long stream);

  static native long verifiedLength(long stream);

  static native long newDevice(
      String name, String anchors, String folder, boolean hasKeyStore, long maxTableLength)
      throws IOException;

  static native void enrol(long device, DeviceHost host, Object admission) throws IOException;

  /** The request's sealer, the reply's opener, and the request's length. */
  static native long[] startCall(
      long device, DeviceHost host, String route, byte[] callId, long lengthOrNegative)
      throws IOException;

  /** The backend's status, or -1 if more input is needed. */
  static native int replyStatus(long reply) throws IOException;

  /** Always throws, and with the code {@code LeaseLost} if the call may be made again. */
  static native void refused(long device, DeviceHost host, long reply, int status)
      throws IOException;

  static native void checkTables(long device, DeviceHost host) throws IOException;

  static native long deviceUnpacker(
      long device, DeviceHost host, byte[] licence, byte[] name, long contentLength)
      throws IOException;

  static native long defaultMessages(long tables);

  static native long messages(long tables, int tagLength, int sendReserve, int receiveReserve);

  static native void provision(long messages, RecordStore store) throws IOException;

  static native byte[] sealMessage(
      long messages, RecordStore store, byte[] payload, byte[] associatedData) throws IOException;

  static native byte[] openMessage(
      long messages, RecordStore store, byte[] message, byte[] associatedData) throws IOException;
}
