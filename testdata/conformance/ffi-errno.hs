-- errno belongs to the Haskell thread: it outlasts yields, blocking, collections, preemption
-- and safe calls, while other threads set their own.
import Control.Concurrent
import Control.Exception
import Control.Monad
import Foreign hiding (void)
import Foreign.C
import System.Mem

foreign import ccall unsafe "set_errno" setUnsafe :: CInt -> IO ()
foreign import ccall safe "set_errno" setSafe :: CInt -> IO ()
foreign import ccall safe "get_errno" getSafe :: IO CInt

pauses :: MVar () -> [(String, Int -> IO ())]
pauses lock =
  [ ("yield", const yield)
  , ("MVar", const (withMVar lock (const yield)))
  , ("allocation", \i -> void (evaluate (length (show [i .. 3000]))))
  , ("large object", \i -> void (mallocForeignPtrBytes (2000000 + i) :: IO (ForeignPtr ())))
  , ("deep stack", \i -> void (evaluate (foldr (+) 0 [toInteger i .. 5000]))) ]

main :: IO ()
main = do
  lock <- newMVar ()
  collector <- forkIO (forever (setUnsafe 99 >> performMinorGC >> yield))
  forM_ (pauses lock) $ \(name, pause) -> do
    results <- forM (zip [1 ..] [setUnsafe, setSafe, setUnsafe, setSafe]) $ \(code, set) -> do
      out <- newEmptyMVar
      _ <- forkIO $ (putMVar out . and =<<) $ forM [1 .. 15] $ \i -> do
        set code
        pause i
        Errno direct <- getErrno
        viaSafeCall <- getSafe
        pure (direct == code && viaSafeCall == code)
      pure out
    mapM takeMVar results >>= \oks -> print (name, oks)
  killThread collector
