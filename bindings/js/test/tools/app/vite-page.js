import DeviceWorker from "wbc-device/worker.js?worker";
import "./page.js";

window.makeWorker = () => new DeviceWorker();
