{-# LANGUAGE OverloadedStrings #-}
-- Whatever is logged before rmLoggerSet should be in the file after it.
import Control.Monad (unless)
import qualified Data.ByteString.Char8 as B
import System.Directory (getTemporaryDirectory, removeFile)
import System.Exit (die)
import System.IO (hClose, openTempFile)
import System.Log.FastLogger

main :: IO ()
main = do
  (file, handle) <- getTemporaryDirectory >>= (`openTempFile` "test.log")
  hClose handle
  logger <- newFileLoggerSetN 4096 Nothing file
  pushLogStrLn logger "last words"
  rmLoggerSet logger
  logged <- B.readFile file
  removeFile file
  unless (logged == "last words\n") (die "FAIL: the last line is missing")
