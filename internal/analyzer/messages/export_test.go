package messages

// Permanent lets a test that imports the policy's defaults see which causes this package takes for permanent.
var Permanent = permanent
