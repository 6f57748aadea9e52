-- Handlers that C installs without SA_ONSTACK may use 64 KB of stack on any thread, at any moment.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Foreign.C
import System.Mem

foreign import ccall safe "start_stream" startStream :: CInt -> IO ()
foreign import ccall unsafe "signals_handled" signalsHandled :: IO CInt
foreign import ccall safe "stop_stream" stopStream :: IO CInt

collect :: Int -> IO Bool
collect n = do
  xs <- mapM evaluate [n .. n + 2000]
  performMajorGC
  handled <- signalsHandled
  let intact = sum xs == 2001 * (n + 1000)
  if intact && handled < 500 then yield >> collect (n + 1) else pure intact

main :: IO ()
main = forM_ [("signal", 0), ("sigaction", 1)] $ \(name, how) -> do
  startStream how
  results <- forM [0 .. 2] $ \c -> do
    v <- newEmptyMVar
    v <$ forkOn c (collect c >>= putMVar v)
  intact <- and <$> mapM takeMVar results
  damaged <- stopStream
  print (name, intact, damaged)
