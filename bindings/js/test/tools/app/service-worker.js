import "wbc-device/service-worker.js";
