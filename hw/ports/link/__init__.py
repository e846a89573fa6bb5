"""The protocol engine that the UART, the SPI peripheral and the flash share."""
